<?xml version='1.0' encoding='utf-8'?>
<robot name="so101">
  <link name="base">
    <inertial>
      <origin xyz="0.01372 -5e-05 0.03348" />
      <mass value="0.147" />
      <inertia ixx="0.0001147" iyy="0.0001361" izz="0.0001304" ixy="-4.6e-07" ixz="4.972e-06" iyz="9.8e-08" />
    </inertial>
  </link>
  <link name="shoulder_pan_link">
    <inertial>
      <origin xyz="-0.03076 -2e-05 -0.02527" />
      <mass value="0.1" />
      <inertia ixx="8.376e-05" iyy="8.104e-05" izz="2.398e-05" ixy="7.6e-08" ixz="-1.163e-06" iyz="1.55e-07" />
    </inertial>
  </link>
  <link name="shoulder_lift_link">
    <inertial>
      <origin xyz="-0.08985000000000001 -0.00838 0.01841" />
      <mass value="0.103" />
      <inertia ixx="4.08e-05" iyy="0.0001473" izz="0.0001425" ixy="-1.978e-05" ixz="-4e-08" iyz="9e-09" />
    </inertial>
  </link>
  <link name="elbow_flex_link">
    <inertial>
      <origin xyz="-0.09807 0.00324 0.01828" />
      <mass value="0.104" />
      <inertia ixx="2.874e-05" iyy="0.0001598" izz="0.0001453" ixy="7.412e-06" ixz="1.264e-06" iyz="-4.9e-08" />
    </inertial>
  </link>
  <link name="wrist_flex_link">
    <inertial>
      <origin xyz="-0.0001 -0.03861 0.02812" />
      <mass value="0.079" />
      <inertia ixx="3.683e-05" iyy="2.539e-05" izz="2.1e-05" ixy="1.8e-08" ixz="-5.3e-08" iyz="3.641e-06" />
    </inertial>
  </link>
  <link name="wrist_roll_link">
    <inertial>
      <origin xyz="0.00021 0.00025 -0.025189999999999997" />
      <mass value="0.087" />
      <inertia ixx="2.751e-05" iyy="4.337e-05" izz="3.451e-05" ixy="-3.35e-07" ixz="-5.735e-06" iyz="-5.2e-08" />
    </inertial>
  </link>
  <link name="tip" />
  <joint name="shoulder_pan" type="revolute">
    <parent link="base" />
    <child link="shoulder_pan_link" />
    <origin xyz="0.0388353 -8.97657e-09 0.0624" rpy="3.14159 0.0 -3.14159" />
    <axis xyz="0.0 0.0 1.0" />
    <limit lower="-1.91986" upper="1.91986" effort="0.0" velocity="10.0" />
  </joint>
  <joint name="shoulder_lift" type="revolute">
    <parent link="shoulder_pan_link" />
    <child link="shoulder_lift_link" />
    <origin xyz="-0.0303992 -0.0182778 -0.0542" rpy="-1.5707963260632074 -1.5523551610138795 -3.673936668115687e-06" />
    <axis xyz="0.0 0.0 1.0" />
    <limit lower="-1.74533" upper="1.74533" effort="0.0" velocity="10.0" />
  </joint>
  <joint name="elbow_flex" type="revolute">
    <parent link="shoulder_lift_link" />
    <child link="elbow_flex_link" />
    <origin xyz="-0.11257 -0.028 0.0" rpy="-0.0 -0.0 1.588841345597292" />
    <axis xyz="0.0 0.0 1.0" />
    <limit lower="-1.69" upper="1.69" effort="0.0" velocity="10.0" />
  </joint>
  <joint name="wrist_flex" type="revolute">
    <parent link="elbow_flex_link" />
    <child link="wrist_flex_link" />
    <origin xyz="-0.1311076408539592 0.004626614972114287 0.02308392952890153" rpy="-0.3476826815075407 0.003064145847862761 -1.5590761406718572" />
    <axis xyz="0.0 0.0 1.0" />
    <limit lower="-1.65806" upper="1.65806" effort="0.0" velocity="10.0" />
  </joint>
  <joint name="wrist_roll" type="revolute">
    <parent link="wrist_flex_link" />
    <child link="wrist_roll_link" />
    <origin xyz="0.0 -0.0611 0.0181" rpy="1.5708 0.0486795 3.14159" />
    <axis xyz="0.0 0.0 1.0" />
    <limit lower="-2.74385" upper="2.84121" effort="0.0" velocity="10.0" />
  </joint>
  <joint name="tip" type="fixed">
    <parent link="wrist_roll_link" />
    <child link="tip" />
    <origin xyz="-0.0079 -0.000218121 -0.0981274" rpy="0.0 3.14159 0.0" />
  </joint>
  <gibbsarm format="1" kit="so101" safe_box="false">
    <eye xyz="0.7730411907501364 -5.774923577225638e-05 0.8839898823338314" rpy="-2.4996118034773858 -8.800952645357059e-05 1.5704717087596856" marker="0.020204394247462336 -3.376494837805435e-05 0.0006620517564108966" />
    <lens focal_pixels="553.2974843063945" centre_x="320.19568867328763" centre_y="240.49622082322804" k1="0.002015776044129684" />
    <servo joint="shoulder_pan" give="0.0 0.0 0.0" reading="2048.0 0.087890625 100.0" />
    <servo joint="shoulder_lift" give="0.0 0.010424943592343158 -0.022371837630127574" reading="2048.0 0.087890625 81.0" />
    <servo joint="elbow_flex" give="0.0 0.00951270575503657 -0.019723941562832907" reading="2048.0 0.087890625 62.0" />
    <servo joint="wrist_flex" give="0.10381835902586455 0.0 -0.007969653867937326" reading="2048.0 0.087890625 43.0" />
    <servo joint="wrist_roll" give="0.0 0.0 0.0" reading="2048.0 0.087890625 24.0" />
    <shape link="elbow_flex_link" is_whole="true">
      <hull radius="0.025" points="0.0 0.0 0.0 -0.1311076408539592 0.004626614972114287 0.02308392952890153" />
    </shape>
  </gibbsarm>
</robot>
