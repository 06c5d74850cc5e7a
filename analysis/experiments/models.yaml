description: The same tasks for each --model, on pools that always hold the needed tools, beside baselines.
defaults:
  split: [[test, extra], [wild]]
runs:
  - task: timing
    method: [llm, native, rule, random]
  # Among the first five, the retriever's order would hide the model.
  - task: tool_selection
    candidates: sample
    method: [llm, native, embedding, random]
    headline: top1
  - task: planning
    split: [test, extra]
    method: [llm, greedy, random]
  - task: agent
