<?xml version="1.0"?>
<!-- A made-up redundant arm whose seven joints twist and bend in turn, 1.29 m long. -->
<robot name="snake7">
  <link name="base"/>
  <link name="link1"/>
  <link name="link2"/>
  <link name="link3"/>
  <link name="link4"/>
  <link name="link5"/>
  <link name="link6"/>
  <link name="link7"/>
  <link name="tip"/>
  <joint name="twist1" type="revolute">
    <parent link="base"/>
    <child link="link1"/>
    <origin xyz="0 0 0.15"/>
    <axis xyz="0 0 1"/>
    <limit lower="-2.96" upper="2.96" effort="2" velocity="3"/>
  </joint>
  <joint name="bend1" type="revolute">
    <parent link="link1"/>
    <child link="link2"/>
    <origin xyz="0 0 0.2"/>
    <axis xyz="0 1 0"/>
    <limit lower="-2.09" upper="2.09" effort="2" velocity="3"/>
  </joint>
  <joint name="twist2" type="revolute">
    <parent link="link2"/>
    <child link="link3"/>
    <origin xyz="0 0 0.2"/>
    <axis xyz="0 0 1"/>
    <limit lower="-2.96" upper="2.96" effort="2" velocity="3"/>
  </joint>
  <joint name="bend2" type="revolute">
    <parent link="link3"/>
    <child link="link4"/>
    <origin xyz="0 0 0.2"/>
    <axis xyz="0 1 0"/>
    <limit lower="-2.09" upper="2.09" effort="2" velocity="3"/>
  </joint>
  <joint name="twist3" type="revolute">
    <parent link="link4"/>
    <child link="link5"/>
    <origin xyz="0 0 0.2"/>
    <axis xyz="0 0 1"/>
    <limit lower="-2.96" upper="2.96" effort="2" velocity="3"/>
  </joint>
  <joint name="bend3" type="revolute">
    <parent link="link5"/>
    <child link="link6"/>
    <origin xyz="0 0 0.2"/>
    <axis xyz="0 1 0"/>
    <limit lower="-2.09" upper="2.09" effort="2" velocity="3"/>
  </joint>
  <joint name="twist4" type="revolute">
    <parent link="link6"/>
    <child link="link7"/>
    <origin xyz="0 0 0.08"/>
    <axis xyz="0 0 1"/>
    <limit lower="-3.05" upper="3.05" effort="2" velocity="3"/>
  </joint>
  <joint name="tool" type="fixed">
    <parent link="link7"/>
    <child link="tip"/>
    <origin xyz="0 0 0.06"/>
  </joint>
</robot>
