"""Generates C from the table of MPI functions."""

import sys
from pathlib import Path

from .catalogue import function_list
from .table import read_table

Path(sys.argv[3]).write_text(function_list(read_table(Path(sys.argv[2]))))
