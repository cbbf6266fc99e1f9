"""The parts of a slurm.conf that billing needs, read as slurmctld reads them."""

from joulie_repro.studies.slurm_conf.conf import SlurmConf, read_slurm_conf
from joulie_repro.studies.slurm_conf.hosts import expand_hosts

__all__ = ["SlurmConf", "expand_hosts", "read_slurm_conf"]
