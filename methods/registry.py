"""The built-in methods, by name. Each is a `Method` in a file of its own."""

METHODS = {
    "supervised": "rffbench.methods.supervised:Supervised",
    "augmented": "rffbench.methods.augmented:Augmented",
    "proposal": "rffbench.methods.proposal:Proposal",
    "fixmatch": "rffbench.methods.fixmatch:FixMatch",
    "ssrcnn": "rffbench.methods.ssrcnn:Ssrcnn",
    "e3sgan": "rffbench.methods.e3sgan:E3sgan",
    "contrastive": "rffbench.methods.contrastive:Contrastive",
    "freematch": "rffbench.methods.freematch:FreeMatch",
    "dcr": "rffbench.methods.dcr:Dcr",
    "features": "rffbench.methods.features:Features",
    "demodfit": "rffbench.methods.demodfit:Demodfit",
    "errornet": "rffbench.methods.errornet:Errornet",
    "auto": "rffbench.methods.auto:Auto",
    "gan-augmented": "rffbench.methods.gan_augmented:GanAugmented",
}

USUAL = (*list(METHODS)[:6], "auto")  # on a leaderboard that names none
ON_REQUEST = ("gan-augmented",)  # an ablation, which `all` leaves out
FOR_MODELS = "auto"  # what `fit` trains unless it is told

RECIPE = "rffbench.methods.training.recipe:Recipe"  # the settings that `train.*` names
