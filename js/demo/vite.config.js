export default {
  base: "./",
  build: {
    rollupOptions: { input: ["index.html", "particles.html"].map((page) => `${import.meta.dirname}/${page}`) },
    chunkSizeWarningLimit: 2000,
  },
};
