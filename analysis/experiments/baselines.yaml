description: The methods that need no model, no key and no torch.
runs:
  - task: [timing, tool_selection, planning]
    method: baselines
    split: [test, extra]
  # A fair sample, which keeps this run quick. `main` takes the whole split.
  - task: [timing, tool_selection]
    method: baselines
    split: wild
    limit: 150
