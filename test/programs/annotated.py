"""The scene `nested` of annotated.c."""

import rankline
from mpi4py import MPI

for step in range(2):
    with rankline.iteration(), rankline.region("solve step"):
        rankline.category("halo")
        MPI.COMM_WORLD.Barrier()
        rankline.category(None)
rankline.migrate()
