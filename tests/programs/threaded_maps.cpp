// Four threads fill maps, which are all alive at one moment, whatever the schedule.
#include <iostream>
#include <map>
#include <string>
#include <thread>
#include <vector>

int main() {
    std::vector<std::map<int, std::string>> maps(4);
    std::vector<std::thread> workers;
    workers.reserve(maps.size());
    for (auto& map : maps) {
        workers.emplace_back([&map] {
            for (int key = 0; key < 5000; ++key) {
                map[key].assign(20 + key % 50, 'x');
            }
        });
    }
    std::size_t entries = 0;
    for (std::size_t i = 0; i < maps.size(); ++i) {
        workers[i].join();
        entries += maps[i].size();
    }
    std::cout << entries << '\n';
}
