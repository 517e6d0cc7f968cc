/** @type {import('./router.js').View} */
export async function show(root) { root.replaceChildren(); }
