- id: sparkfit
  name: sparkfit
  description: Check that Spark jobs fit their CPU and memory limits
  language: python
  entry: sparkfit check
  # A job's verdict depends on the quotas and policies in other files, so the whole folder is read.
  args: [.]
  pass_filenames: false
  types: [text]
