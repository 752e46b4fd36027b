"""Feeds recorded readings through a task again."""

from libc.string cimport memcmp, memset

from gibbsarm.controller.loop.records cimport MAX_SAMPLE, Event, Record
from gibbsarm.controller.loop.task cimport Task
from gibbsarm.controller.motion.chain cimport MAX_JOINTS


def first_difference(Task task not None, records):
    """The tick at which the task first chooses another action than was recorded, or None.

    A row has the goals that its tick sent, so those that it began with are in the row before.
    """
    cdef Record record
    cdef const double[:, :] goals_rad = records["goals_rad"]
    cdef double wanted_rad[MAX_JOINTS]
    cdef const double[:, :] joints_rad = records["joints_rad"], actions = records["action"]
    cdef bint has_sensor = "sample" in records.dtype.names
    cdef int joint, events, joint_count = joints_rad.shape[1]
    cdef double recorded
    cdef Py_ssize_t row
    if joint_count > MAX_JOINTS:
        raise ValueError("the records have too many joints")
    for row, events in enumerate(records["events"]):
        if events & Event.STALL:
            task.after_stall()
        if events & Event.TASK_PAUSED:
            continue
        memset(&record, 0, sizeof(record))
        for joint in range(joint_count):
            record.joints_rad[joint] = joints_rad[row, joint]
            record.goals_rad[joint] = goals_rad[max(row - 1, 0), joint]
        record.events = events & ~Event.ARRIVED
        if has_sensor:
            for place, number in enumerate(records["sample"][row][:MAX_SAMPLE]):
                record.sample[place] = number
            for joint in range(joint_count):
                record.sample_joints_rad[joint] = records["sample_joints_rad"][row, joint]
        task.choose(&record, record.goals_rad, not events & Event.AFTER_BREAK, wanted_rad)
        task.learn(&record)
        for joint in range(joint_count):
            recorded = actions[row, joint]
            if memcmp(&recorded, &record.action[joint], sizeof(double)):
                return int(records["tick"][row])
    return None
