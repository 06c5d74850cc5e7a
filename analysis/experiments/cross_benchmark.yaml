description: Every method on every source, on at most 500 samples of each.
# Each source keeps its samples in a fixed shuffled order, so the first 500 are a seeded sample.
limit: 500
defaults:
  task: [timing, tool_selection, planning]
  method: all
runs:
  - source: sage
    split: [test, extra]
  # Fitted or not, every method takes the same samples, so that a source has one table.
  - source: public
    split: test
