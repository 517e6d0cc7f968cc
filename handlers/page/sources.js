/** @type {import('./job.js').JobView} */
export async function showSources(root) { root.replaceChildren(); }
