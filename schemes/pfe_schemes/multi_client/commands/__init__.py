"""`pfe mcfe` and `pfe dmcfe`: the steps that the core's own commands do not cover."""
