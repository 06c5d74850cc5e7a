description: What keywords add to embeddings, what the model adds to the timing rule, and what k is worth.
defaults:
  split: [[test, extra], [wild]]
runs:
  - task: tool_selection
    method: hybrid
    options: {keyword_weight: [0, 0.5, 1]}
  - task: timing
    method: [random, rule, llm, hybrid]
  - task: tool_selection
    method: [bm25, hybrid]
    top_k: [1, 3, 5, 10]
