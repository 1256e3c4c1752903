// Loaded into the server. At SIGUSR2 it collects garbage and prints its memory, which would otherwise rise and fall by 30 MB.
process.on('SIGUSR2', () => {
  globalThis.gc()
  console.log(JSON.stringify(process.memoryUsage()))
})
