<?xml version="1.0"?>
<!-- An industrial-style arm with offset links, whose zero pose lies stretched along the table. -->
<robot name="offset6">
  <link name="base"/>
  <link name="link1"/>
  <link name="link2"/>
  <link name="link3"/>
  <link name="link4"/>
  <link name="link5"/>
  <link name="link6"/>
  <link name="tip"/>
  <joint name="pan" type="revolute">
    <parent link="base"/>
    <child link="link1"/>
    <origin xyz="0 0 0.09" rpy="0 0 0"/>
    <axis xyz="0 0 1"/>
    <limit lower="-3.14" upper="3.14" effort="2" velocity="3"/>
  </joint>
  <joint name="shoulder" type="revolute">
    <parent link="link1"/>
    <child link="link2"/>
    <origin xyz="0 0.135 0" rpy="0 1.570796 0"/>
    <axis xyz="0 1 0"/>
    <limit lower="-3.14" upper="3.14" effort="2" velocity="3"/>
  </joint>
  <joint name="elbow" type="revolute">
    <parent link="link2"/>
    <child link="link3"/>
    <origin xyz="0 -0.12 0.425" rpy="0 0 0"/>
    <axis xyz="0 1 0"/>
    <limit lower="-3.14" upper="3.14" effort="2" velocity="3"/>
  </joint>
  <joint name="wrist1" type="revolute">
    <parent link="link3"/>
    <child link="link4"/>
    <origin xyz="0 0 0.39" rpy="0 1.570796 0"/>
    <axis xyz="0 1 0"/>
    <limit lower="-3.14" upper="3.14" effort="2" velocity="3"/>
  </joint>
  <joint name="wrist2" type="revolute">
    <parent link="link4"/>
    <child link="link5"/>
    <origin xyz="0 0.093 0" rpy="0 0 0"/>
    <axis xyz="0 0 1"/>
    <limit lower="-3.14" upper="3.14" effort="2" velocity="3"/>
  </joint>
  <joint name="wrist3" type="revolute">
    <parent link="link5"/>
    <child link="link6"/>
    <origin xyz="0 0 0.095" rpy="0 0 0"/>
    <axis xyz="0 1 0"/>
    <limit lower="-3.14" upper="3.14" effort="2" velocity="3"/>
  </joint>
  <joint name="tool" type="fixed">
    <parent link="link6"/>
    <child link="tip"/>
    <origin xyz="0 0.082 0"/>
  </joint>
</robot>
