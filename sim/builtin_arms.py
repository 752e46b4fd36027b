"""The built-in arms, described from the figures in their makers' Apache-2.0 models.

SO-101: github.com/TheRobotStudio/SO-ARM100 at fda892c, with each joint's zero at mid-range.
OpenManipulator-X: github.com/ROBOTIS-GIT/open_manipulator at 3fd6fa9.
"""

import math

from gibbsarm.controller.motion.model import ArmModel, Joint

Y = (0.0, 1.0, 0.0)
Z = (0.0, 0.0, 1.0)
LEVEL = (0.0, 0.0, 0.0)

# fmt: off
SO101 = ArmModel("so101", (
    Joint("shoulder_pan", (0.0388353, -8.97657e-09, 0.0624), (3.14159, 0.0, -3.14159),
          Z, -1.91986, 1.91986),
    Joint("shoulder_lift", (-0.0303992, -0.0182778, -0.0542), (-1.5708, -1.5708, 0.0),
          Z, -1.74533, 1.74533),
    Joint("elbow_flex", (-0.11257, -0.028, 0.0), (0.0, 0.0, 1.5708), Z, -1.69, 1.69),
    Joint("wrist_flex", (-0.1349, 0.0052, 0.0), (0.0, 0.0, -1.5708), Z, -1.65806, 1.65806),
    Joint("wrist_roll", (0.0, -0.0611, 0.0181), (1.5708, 0.0486795, 3.14159),
          Z, -2.74385, 2.84121),
    Joint("tip", (-0.0079, -0.000218121, -0.0981274), (0.0, 3.14159, 0.0)),
))

OPEN_MANIPULATOR_X = ArmModel("open-manipulator-x", (
    Joint("joint1", (0.012, 0.0, 0.0), LEVEL, Z, -math.pi, math.pi),
    Joint("joint2", (0.0, 0.0, 0.0595), LEVEL, Y, -1.5, 1.5),
    Joint("joint3", (0.024, 0.0, 0.128), LEVEL, Y, -1.5, 1.4),
    Joint("joint4", (0.124, 0.0, 0.0), LEVEL, Y, -1.7, 1.97),
    Joint("tip", (0.126, 0.0, 0.0)),
))
# fmt: on

BUILT_IN_ARMS = {arm.name: arm for arm in (SO101, OPEN_MANIPULATOR_X)}
