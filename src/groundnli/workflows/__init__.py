"""What joins the layers: loading a judge by name, and jobs over whole files."""
