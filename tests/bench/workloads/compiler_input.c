/* What cc1 compiles: a calculator with variables, as a scanner, a parser and a stack machine.
 * It includes no header, so that the compiler has the same work on every system. */

enum { NAME_BYTES = 16, MOST_VARIABLES = 64, MOST_STEPS = 256 };
enum { END = 0, NUMBER = 256, NAME, LOAD, STORE, NEGATE };

struct variable {
    char name[NAME_BYTES];
    double value;
};

struct step {
    int operation;
    int variable;
    double number;
};

struct calculator {
    const char* next;
    const char* error;
    int token;
    double number;
    char name[NAME_BYTES];
    struct variable variables[MOST_VARIABLES];
    struct step steps[MOST_STEPS];
    int step_count;
};

static int is_digit(char letter) {
    return letter >= '0' && letter <= '9';
}

static int is_letter(char letter) {
    return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') || letter == '_';
}

static void fail(struct calculator* self, const char* error) {
    if (!self->error) {
        self->error = error;
    }
    self->token = END;
}

static void scan_number(struct calculator* self) {
    self->token = NUMBER;
    self->number = 0;
    while (is_digit(*self->next)) {
        self->number = self->number * 10 + (*self->next++ - '0');
    }
    if (*self->next == '.') {
        double weight = 1;
        for (++self->next; is_digit(*self->next); ++self->next) {
            weight /= 10;
            self->number += weight * (*self->next - '0');
        }
    }
}

static void scan_name(struct calculator* self) {
    int length = 0;
    self->token = NAME;
    while (is_letter(*self->next) || is_digit(*self->next)) {
        if (length == NAME_BYTES - 1) {
            fail(self, "the name is too long");
            break;
        }
        self->name[length++] = *self->next++;
    }
    while (length < NAME_BYTES) {
        self->name[length++] = 0;
    }
}

static void scan(struct calculator* self) {
    while (*self->next == ' ' || *self->next == '\t' || *self->next == '\n') {
        ++self->next;
    }
    if (self->error || !*self->next) {
        self->token = END;
    } else if (is_digit(*self->next)) {
        scan_number(self);
    } else if (is_letter(*self->next)) {
        scan_name(self);
    } else {
        self->token = (unsigned char)*self->next++;
    }
}

static int accept(struct calculator* self, int token) {
    if (self->token != token) {
        return 0;
    }
    scan(self);
    return 1;
}

static unsigned hash_of(const char* name) {
    unsigned hash = 5381;
    for (; *name; ++name) {
        hash = hash * 33 + (unsigned char)*name;
    }
    return hash;
}

static int are_equal(const char* one, const char* other) {
    while (*one && *one == *other) {
        ++one;
        ++other;
    }
    return *one == *other;
}

static int find_variable(struct calculator* self) {
    const unsigned hash = hash_of(self->name);
    for (unsigned probe = 0; probe < MOST_VARIABLES; ++probe) {
        const int slot = (int)((hash + probe) % MOST_VARIABLES);
        char* name = self->variables[slot].name;
        if (!*name) {
            for (int at = 0; at < NAME_BYTES; ++at) {
                name[at] = self->name[at];
            }
        }
        if (are_equal(name, self->name)) {
            return slot;
        }
    }
    fail(self, "there are too many variables");
    return 0;
}

static void emit(struct calculator* self, int operation, int variable) {
    if (self->step_count == MOST_STEPS) {
        fail(self, "the formula is too long");
        return;
    }
    self->steps[self->step_count++] = (struct step){operation, variable, self->number};
}

static int precedence_of(int token) {
    switch (token) {
        case '<':
        case '>':
            return 1;
        case '+':
        case '-':
            return 2;
        case '*':
        case '/':
            return 3;
        default:
            return 0;
    }
}

static void parse_formula(struct calculator* self, int lowest);

static void parse_operand(struct calculator* self) {
    if (self->token == NUMBER) {
        emit(self, NUMBER, 0);
        scan(self);
    } else if (self->token == NAME) {
        const int variable = find_variable(self);
        scan(self);
        const int is_assigned = accept(self, '=');
        if (is_assigned) {
            parse_formula(self, 1);
        }
        emit(self, is_assigned ? STORE : LOAD, variable);
    } else if (accept(self, '-')) {
        parse_operand(self);
        emit(self, NEGATE, 0);
    } else if (accept(self, '(')) {
        parse_formula(self, 1);
        if (!accept(self, ')')) {
            fail(self, "a parenthesis is not closed");
        }
    } else {
        fail(self, "an operand is missing");
    }
}

static void parse_formula(struct calculator* self, int lowest) {
    parse_operand(self);
    while (precedence_of(self->token) >= lowest) {
        const int operation = self->token;
        scan(self);
        parse_formula(self, precedence_of(operation) + 1);
        emit(self, operation, 0);
    }
}

static double apply(int operation, double left, double right) {
    switch (operation) {
        case '<':
            return left < right;
        case '>':
            return left > right;
        case '+':
            return left + right;
        case '-':
            return left - right;
        case '*':
            return left * right;
        default:
            return left / right;
    }
}

static double run(struct calculator* self) {
    double stack[MOST_STEPS + 1] = {0};
    int top = 0;
    for (int at = 0; at < self->step_count; ++at) {
        const struct step* step = &self->steps[at];
        if (step->operation == NUMBER) {
            stack[++top] = step->number;
        } else if (step->operation == LOAD) {
            stack[++top] = self->variables[step->variable].value;
        } else if (step->operation == STORE) {
            self->variables[step->variable].value = stack[top];
        } else if (step->operation == NEGATE) {
            stack[top] = -stack[top];
        } else if (top > 1) {
            --top;
            stack[top] = apply(step->operation, stack[top], stack[top + 1]);
        }
    }
    return stack[top];
}

/* Evaluates formulas that semicolons separate. Returns an error message, or null. */
const char* calculate(struct calculator* self, const char* text, double* result) {
    self->next = text;
    self->error = 0;
    scan(self);
    do {
        self->step_count = 0;
        parse_formula(self, 1);
        if (!self->error) {
            *result = run(self);
        }
    } while (accept(self, ';'));
    if (self->token != END) {
        fail(self, "an operator is missing");
    }
    return self->error;
}
