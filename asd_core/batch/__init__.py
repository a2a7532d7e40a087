"""Work in bulk: `parallel` maps over cores or a cluster, and `journal` lets a run resume."""
