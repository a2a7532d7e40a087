from pages.widgets import selection, shell

workspace = shell.page("Clips")
machine = shell.machine()
clip = selection.clip(machine)
record = selection.model(machine, clip)
