// A model that knows no price, and fails on the hard sum.
module.exports = class {
  id() {
    return "script";
  }
  async callApi(prompt) {
    const [a, b] = prompt.match(/\d+/g).map(Number);
    if (a > 9) return { error: "overloaded" };
    return { output: `${a + b}`, tokenUsage: { prompt: 7, completion: 2, total: 9 } };
  }
};
