load_from:
  - python_module: fx_pipeline.definitions
