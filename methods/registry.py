"""The built-in methods, by name. Each is a `Method` in a file of its own."""

METHODS = {
    "supervised": "rffbench.methods.supervised:Supervised",
    "augmented": "rffbench.methods.augmented:Augmented",
    "proposal": "rffbench.methods.proposal:Proposal",
    "fixmatch": "rffbench.methods.fixmatch:FixMatch",
    "ssrcnn": "rffbench.methods.ssrcnn:Ssrcnn",
    "e3sgan": "rffbench.methods.e3sgan:E3sgan",
    "contrastive": "rffbench.methods.contrastive:Contrastive",
}
