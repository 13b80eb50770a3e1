"""Ansible's processes are short, and collecting garbage is an eighth of their processor time."""

import gc

gc.disable()
