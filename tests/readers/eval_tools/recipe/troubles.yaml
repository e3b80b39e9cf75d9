prompts: ["{{question}}"]
providers:
  - {id: "openai:chat:small", config: {temperature: 0}}
  - {id: "openai:chat:small", config: {temperature: 1}}
tests:
  - vars: {question: "What is 2 + 3?"}
    assert: [{type: contains, value: "5"}]
  - vars: {question: "What is 4 + 4?"}
  - vars: {question: "What is 17 + 26?"}
    assert: [{type: llm-rubric, value: "Is right", provider: "openai:chat:down"}]
