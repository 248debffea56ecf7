"""The same calls as language.c. Python loads the MPI library late and with local scope."""

from array import array

import mpi4py

mpi4py.rc.threads = False
from mpi4py import MPI  # noqa: E402

out, into = array("i", [1, 2, 3]), array("i", [0] * 8)
position = 1 - MPI.COMM_WORLD.rank
comm = MPI.COMM_WORLD.Split(0, position)
MPI.Request.Waitall([comm.Irecv(into), comm.Isend(out, 1 - position, 5)])
assert into[2] == 3
comm.Allreduce(MPI.IN_PLACE, [into, 2, MPI.INT])
assert into[1] == 4
comm.Gatherv([out, position + 1, MPI.INT], [into, [1, 2], [0, 1], MPI.INT])
request = comm.Recv_init(into, 1 - position, 6)
request.Start()
comm.Send([out, 2, MPI.INT], 1 - position, 6)
MPI.Request.Waitany([request, MPI.Request()])
assert into[1] == 2
request.Free()
file = MPI.File.Open(comm, "data", MPI.MODE_CREATE | MPI.MODE_WRONLY)
file.Write_all(out)
file.Close()
comm.Free()
