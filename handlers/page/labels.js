// Labels as people type them, "project=app, branch=main", and as the API takes them.

/**
 * Gives {'label.project': 'app'}. Labels end at a comma, or at a space before KEY=. A backslash keeps
 * either in a value.
 * @param {string} text
 */
export function parseLabels(text) {
  const pieces = (text.replace(/(?<![\\,=\s])\s+(?=[\w.-]+=)/g, ',').match(/(\\.?|[^,\\])+/g) ?? []).map((piece) => piece.trim()).filter(Boolean);
  return Object.fromEntries(pieces.map((piece) => {
    const [key, ...value] = piece.replace(/\\([,\\ ])/g, '$1').split('=');
    if (!key.trim() || !value.length) throw new Error(`Write the label “${piece}” as KEY=VALUE.`);
    return [`label.${key.trim()}`, value.join('=').trim()];
  }));
}

/** @param {URLSearchParams} query */
export function labelsAsText(query) {
  return [...query].filter(([name]) => name.startsWith('label.'))
    .map(([name, value]) => `${name.slice('label.'.length)}=${value}`.replace(/[,\\]| (?=[\w.-]+=)/g, '\\$&'))
    .join(', ');
}
