// The only file that knows ncurses.
#include "config.h"

#include "heapscope/watch/screen.h"

#ifdef HAVE_NCURSESW

#define NCURSES_NOMACROS
#include <curses.h>
#include <unistd.h>

#include <algorithm>
#include <clocale>

#include "heapscope/control/request.h"

namespace heapscope::watch {
namespace {

constexpr const char* key_help =
    "q quit   o sort   s snapshot   r start recording   x stop recording";

/// Gives the terminal back however the view ends.
class Terminal {
public:
    Terminal() {
        std::setlocale(LC_CTYPE, "");
        screen_ = newterm(nullptr, stdout, stdin);
    }
    ~Terminal() {
        if (screen_ != nullptr) {
            endwin();
            delscreen(screen_);
        }
    }
    Terminal(const Terminal&) = delete;
    Terminal& operator=(const Terminal&) = delete;

    bool can_move_cursor() const { return screen_ != nullptr && tigetstr("cup") != nullptr; }

private:
    SCREEN* screen_ = nullptr;
};

void draw_line(int row, const ScreenLine& line) {
    std::string text = report::clip_end(line.text, COLS);
    text.append(COLS - std::min<std::size_t>(COLS, report::columns_of(text)), ' ');
    attrset(line.is_heading ? A_REVERSE : A_NORMAL);
    mvaddstr(row, 0, text.c_str());
}

void draw(const WatchList& list, View view, const std::string& message) {
    view.style.width = COLS;
    view.style.colour = false;  // Escape sequences would reach ncurses as text.
    view.height = std::max(LINES - 2, 0);
    erase();
    int row = 0;
    for (const ScreenLine& line : render_screen(list, view)) {
        draw_line(row++, line);
    }
    draw_line(LINES - 2, {view.style.safe(message)});
    draw_line(LINES - 1, {key_help, true});
    refresh();
}

Order next_order(Order order) {
    return order == Order::size     ? Order::growth
           : order == Order::growth ? Order::blocks
                                    : Order::size;
}

/// Returns what to tell the user.
std::string obey(int key, const WatchList& list, View& view) {
    const auto send = [&](const std::string& command, std::string_view done) {
        draw(list, view, "asking...");
        return list.send_to_all(command, done);
    };
    switch (key) {
        case 'o':
            view.order = next_order(view.order);
            return "";
        case 's':
            return send(control::snapshot_command(""), "snapshot taken");
        case 'r':
            return send("start", "recording started");
        case 'x':
            return send("stop", "recording stopped");
        default:
            return "";
    }
}

}  // namespace

bool watch_on_screen(WatchList& list, View view, std::chrono::microseconds interval,
                     std::size_t refreshes) {
    const Terminal terminal;
    if (!terminal.can_move_cursor()) {
        return false;
    }
    cbreak();
    noecho();
    curs_set(0);
    keypad(stdscr, true);  // Or the letters in an arrow key's sequence would act as commands.
    timeout(static_cast<int>(interval.count() / 1000));
    std::string message;
    for (std::size_t shown = 1;; ++shown) {
        draw(list, view, message);
        const int key = getch();
        if (key == 'q' || shown == refreshes || isatty(STDIN_FILENO) == 0) {
            return true;
        }
        if (key != ERR) {
            message = obey(key, list, view);
        }
        list.refresh();
    }
}

}  // namespace heapscope::watch

#else

bool heapscope::watch::watch_on_screen(WatchList&, View, std::chrono::microseconds, std::size_t) {
    return false;
}

#endif
