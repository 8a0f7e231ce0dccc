"""Regenerates the papers' DFR tables, or redraws them from stored counts. See docs/evidence.md."""
SCRIPTS = os.path.join(workflow.basedir, "papers")
sys.path.insert(0, SCRIPTS)
from published import study_names
from qcdfr._study.study import read_study

configfile: os.path.join(workflow.basedir, "papers.yaml")
include: "paths.smk"

SCALE, COUNTS = str(config.get("scale")).lower(), config.get("counts")
if (SCALE in ("smoke", "laptop", "full")) == bool(COUNTS) or "{" in str((config.get("out"), COUNTS)):
    sys.exit("use --config scale=smoke|laptop|full [shards= threads= ranks=], or counts=DIR; "
             "both take out=DIR (no braces)")
OUT = os.path.abspath(str(config.get("out", COUNTS or f"results/papers-{SCALE}")))
TRIALS = {"smoke": dict.fromkeys(study_names(), config["smoke"]), "laptop": config["laptop"]}.get(SCALE, {})
STUDIES = {name: (name, read_study(name, trials=TRIALS.get(name))) for name in study_names()}
localrules: page

include: "shards.smk"

rule page:  # Without an output, it runs every time.
    default_target: True
    input: counts=os.path.abspath(str(COUNTS)) if COUNTS else rules.merge.output.merged
    params: time=[] if COUNTS or SCALE == "smoke" else ["--time"]
    shell: "{sys.executable:q} {SCRIPTS:q}/papers_page.py {input.counts:q} {OUT:q} {params.time}"
