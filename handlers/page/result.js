/** @type {import('./job.js').JobView} */
export async function showResult(root) { root.replaceChildren(); }
