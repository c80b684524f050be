// Opens and closes devices from eight threads at once.

#include "Errors.h"
#include "FaultyLoader.h"

#include <link.h>
#include <thread>
#include <vector>

int main() {
  std::vector<std::thread> threads(8);
  for (std::thread &thread : threads)
    thread = std::thread([] {
      for (int round = 0; round < 5; ++round) {
        weft_device *device = nullptr;
        ok(weft_device_open(nullptr, &device));
        weft_device_destroy(device);
      }
    });
  for (std::thread &thread : threads)
    thread.join();
  printf("%d overlaps, %d objects left\n", faulty::countOverlaps(),
         faulty::countObjects());
  dl_iterate_phdr(
      [](dl_phdr_info *library, size_t, void *) {
        printf("loaded: %s\n", library->dlpi_name);
        return 0;
      },
      nullptr);
  return 0;
}
