class Arm:
    joint_count: int
