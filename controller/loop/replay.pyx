"""Feeds recorded readings through a task again."""

from libc.string cimport memcmp, memset

from gibbsarm.controller.loop.records cimport MAX_SAMPLE, Event, Record
from gibbsarm.controller.loop.task cimport Task
from gibbsarm.controller.motion.chain cimport MAX_JOINTS

import numpy as np


def first_difference(Task task not None, pieces):
    """The tick at which the task first chooses another action than was recorded, or None."""
    before = None
    for records in filter(len, pieces):
        # A row has the goals that its tick sent, so those that it began with are in the row before.
        sent_rad = records["goals_rad"]
        began_rad = np.vstack([sent_rad[0] if before is None else before, sent_rad[:-1]])
        if (tick := difference_in(task, records, began_rad)) is not None:
            return tick
        before = sent_rad[-1].copy()
    return None


cdef difference_in(Task task, records, const double[:, :] goals_rad):
    cdef Record record
    cdef double wanted_rad[MAX_JOINTS]
    cdef const double[:, :] joints_rad = records["joints_rad"], actions = records["action"]
    cdef const double[:, :] samples, sample_joints_rad
    cdef bint has_sensor = "sample" in records.dtype.names
    if has_sensor:
        samples, sample_joints_rad = records["sample"][:, :MAX_SAMPLE], records["sample_joints_rad"]
    cdef int joint, place, events, joint_count = joints_rad.shape[1]
    cdef double recorded
    cdef Py_ssize_t row
    if joint_count > MAX_JOINTS:
        raise ValueError("the records have too many joints")
    for row, events in enumerate(records["events"].tolist()):
        if events & Event.STALL:
            task.after_stall()
        if events & Event.TASK_PAUSED:
            continue
        memset(&record, 0, sizeof(record))
        for joint in range(joint_count):
            record.joints_rad[joint] = joints_rad[row, joint]
            record.goals_rad[joint] = goals_rad[row, joint]
        record.events = events & ~Event.ARRIVED
        if has_sensor:
            for place in range(samples.shape[1]):
                record.sample[place] = samples[row, place]
            for joint in range(joint_count):
                record.sample_joints_rad[joint] = sample_joints_rad[row, joint]
        task.choose(&record, record.goals_rad, not events & Event.AFTER_BREAK, wanted_rad)
        task.learn(&record)
        for joint in range(joint_count):
            recorded = actions[row, joint]
            if memcmp(&recorded, &record.action[joint], sizeof(double)):
                return int(records["tick"][row])
    return None
