"""The analysts' explorer in JupyterLab."""
