from gibbsarm.sim.urdf.chain import load_urdf
from gibbsarm.sim.urdf.writing import urdf_bytes

__all__ = ["load_urdf", "urdf_bytes"]
