"""The cffi wrapper of the C interface in pfe.h, which every native backend shares."""
