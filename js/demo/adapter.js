/** The visitor's adapter. If there is none, the error says why, and what to do. */
export async function requestAdapter() {
  if (!isSecureContext) {
    throw new Error("Browsers offer WebGPU only to pages that come over HTTPS, or from localhost.");
  }
  if (!navigator.gpu) {
    throw new Error(
      "This browser has no WebGPU, which lets a page compute on the GPU. Try a current Chrome, Edge, Safari or Firefox.",
    );
  }
  const adapter = await navigator.gpu.requestAdapter({ powerPreference: "high-performance" });
  if (!adapter) {
    throw new Error(
      "This browser has WebGPU, but offers no GPU. Turn on its hardware acceleration, or update the graphics driver.",
    );
  }
  return adapter;
}
