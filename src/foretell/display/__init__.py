"""Terminal tables, result files, plots and the HTML report."""
