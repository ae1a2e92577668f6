"""Where tiles run: threads, a Dask cluster, or batch jobs."""
