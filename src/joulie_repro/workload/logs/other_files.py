"""Files that users bring and we cannot use: what each is, and how to get one that reads."""

import re

from joulie_repro.workload.logs import header
from joulie_repro.workload.logs.columns import REQUIRED
from joulie_repro.workload.logs.sacct_layout import SACCT_COMMAND

HEAD_BYTES = 4096
AS_TABLE = f"save it as CSV with the columns {', '.join(REQUIRED)}"
FROM_SACCT = f"make the log with: {SACCT_COMMAND}"
UNPACK = "unpack it, and name the job file inside"
# By the bytes that they start with.
BINARY_FILES = {
    rb"PAR1": f"a Parquet file; {AS_TABLE}, or pass pandas.read_parquet(FILE) in Python",
    rb"ARROW1|\x89HDF|SQLite format": f"an Arrow, HDF5 or SQLite file; {AS_TABLE}",
    rb"\xd0\xcf\x11\xe0|PK\x03\x04.*(xl/|Content_Types|opendocument)": f"a spreadsheet; {AS_TABLE}",
    rb"PK\x03\x04|7z\xbc\xaf|.{257}ustar": f"a zip, 7z or tar archive; {UNPACK}",
    rb"BZh\d|\xfd7zXZ|\x28\xb5\x2f\xfd|\x1f\x8b": f"packed by bzip2, xz, zstd, or twice; {UNPACK}",
    rb"\xff\xfe|\xfe\xff|.\0.\0|\0.\0.": "UTF-16 or UTF-32 text; save it as UTF-8",
    rb"%PDF|([^\0]*\0){4}": f"not a text file; if it holds a table of jobs, {AS_TABLE}",
}
# By a line near the top.
TEXT_FILES = {
    r'(\s*|\{.*)"jobs"\s*:|jobs:\s*$': f"Slurm's --json or --yaml output; {FROM_SACCT}",
    r"\s*(\{|\[\s*(\{|$))": f'JSON, but with no record of "type": "job" as in a Joulie trace; '
    f"{AS_TABLE}",
    r"\s*JobId=\d": f"from scontrol or Slurm's job completion log; {FROM_SACCT}",
    r"\s*JOBID\s+PARTITION\s+NAME": f"squeue's output, which has no past jobs; {FROM_SACCT}",
    r"\s*JobID(Raw)?\s+\w|-{3,} -{3,} ": f"plain sacct output, with cut cells; {FROM_SACCT}",
    r"\d[\w.+]*\|.*\|": f"like sacct's output, but with no header line; {FROM_SACCT}",
    r"[\d/]+ [\d:]+;\w;|\"JOB_FINISH\"": f"a PBS or LSF accounting log; {AS_TABLE}",
    r"\s*(NodeName|PartitionName|ClusterName)\s*=": f"a slurm.conf, with no jobs; {FROM_SACCT}",
    r"\[\[nodes\]\]": "a scenario, with no jobs; give it as the scenario, with a name in .toml",
    r"\s*<(!doctype|html|\?xml)": "a web page or XML; download the job file itself",
}


def binary_kind(content: bytes) -> str | None:
    """What a file is, if it is not text that we read."""
    head = content[:HEAD_BYTES]
    return next((kind for mark, kind in BINARY_FILES.items() if re.match(mark, head, re.S)), None)


def describe_unknown(head: list[str]) -> str:
    """What a text file of no known format is, from its first lines."""
    for mark, description in TEXT_FILES.items():
        if any(re.match(mark, line, re.IGNORECASE) for line in head):
            return f"it is {description}"
    widest = max(head, key=lambda line: len(header.column_names(line)))
    if len(names := header.column_names(widest)) >= len(REQUIRED):
        return (
            f"it is a table with other column names ({', '.join(names)[:200]}); name its columns "
            f"as in a job table, which needs {', '.join(REQUIRED)}. For Slurm, {FROM_SACCT}"
        )
    return (
        "it is not a sacct log, an SWF log, a Joulie trace or a job table. A job table starts "
        f"with {','.join(REQUIRED)}. For Slurm, {FROM_SACCT}"
    )
