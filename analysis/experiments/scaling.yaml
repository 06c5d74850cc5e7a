description: Selection among 100, 500, 1,000 and 1,200 tools.
runs:
  - task: tool_selection
    method: [random, tfidf, bm25, embedding, hybrid, gorilla, llm]
    candidates: [100, 500, 1000, 1200]
    split: [[test, extra], [wild]]
