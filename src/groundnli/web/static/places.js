// The places in a study that this browser holds: one for each person who began and has no code yet.

export class Places {
  constructor({ id, platform_id }) {
    this.key = `groundnli-participant:${id}:${platform_id ?? ""}`;
    this.firstReleaseKey = `groundnli-participant:${platform_id ?? ""}`;
  }

  /** Their tokens, the oldest first. */
  get tokens() {
    const stored = localStorage.getItem(this.key) ?? localStorage.getItem(this.firstReleaseKey);
    return stored?.split(" ").filter(Boolean) ?? [];
  }

  add(token) {
    localStorage.setItem(this.key, [...new Set([...this.tokens, token])].join(" "));
  }

  remove(token) {
    localStorage.setItem(this.key, this.tokens.filter((own) => own !== token).join(" "));
  }
}
