prompts:
  - {label: plain, raw: "{{question}}"}
  - label: brief
    raw: '[{"role": "system", "content": "Be brief."}, {"role": "user", "content": "{{question}}"}]'
providers:
  - {id: "openai:chat:gpt-4o-mini", config: {maxRetries: 0}}
  - {id: "file://provider.js", label: script}
tests:
  - vars: {question: "What is 2 + 3?"}
    assert: [{type: contains, value: "5", metric: right}, {type: contains, value: "It is", metric: polite}]
  - vars: {question: "What is 4 + 4?"}
    assert: [{type: contains, value: "8", metric: right}, {type: llm-rubric, value: "Is polite", provider: "openai:chat:judge", metric: polite}]
  - vars: {question: "What is 17 + 26?"}
    assert: [{type: contains, value: "43", metric: right}]
