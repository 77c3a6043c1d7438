// Checks what a kernel prints, and whether it stops, by running the program again as a child.
#pragma once
#include "check.h"
#include <regex.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

extern char **environ;

enum ending { FINISHES, STOPS };

struct child {
  const char *name;
  void (*run)(void);
  enum ending ending;
  // Regular expressions. Each matches somewhere in the output, or nowhere if it starts with `!`.
  const char *patterns[4];
  // A variable that is set to `value` for the child.
  const char *variable, *value;
};

static int matches(const char *text, const char *pattern) {
  regex_t compiled;
  EXPECT_EQ(regcomp(&compiled, pattern, REG_EXTENDED | REG_NOSUB), 0, "%s", pattern);
  int is_found = !regexec(&compiled, text, 0, NULL, 0);
  regfree(&compiled);
  return is_found;
}

static void expect_child(char *program, const struct child *child) {
  static char output[1 << 16];
  FILE *log = tmpfile();
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, fileno(log), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, fileno(log), STDERR_FILENO);
  char *arguments[] = {program, (char *)child->name, NULL};
  pid_t process;
  int status;
  if (child->variable)
    setenv(child->variable, child->value, 1);
  EXPECT_EQ(posix_spawnp(&process, program, &actions, NULL, arguments, environ), 0, "%s", program);
  EXPECT_EQ(waitpid(process, &status, 0), process, "%s", child->name);
  if (child->variable)
    unsetenv(child->variable);
  rewind(log);
  output[fread(output, 1, sizeof output - 1, log)] = 0;
  fclose(log);
  posix_spawn_file_actions_destroy(&actions);

  EXPECT_EQ(status != 0, child->ending == STOPS, "%s%s", output, child->name);
  for (int i = 0; i < LENGTH(child->patterns) && child->patterns[i]; i++) {
    const char *pattern = child->patterns[i];
    int is_wanted = pattern[0] != '!';
    EXPECT_EQ(matches(output, pattern + !is_wanted), is_wanted, "%s%s, `%s`", output, child->name,
              pattern);
  }
}

// What `main` returns. With a child's name as its argument, the program is that child.
static int run_children(char **arguments, const struct child *children, int count) {
  for (int i = 0; i < count; i++)
    if (!arguments[1])
      expect_child(arguments[0], &children[i]);
    else if (!strcmp(arguments[1], children[i].name))
      children[i].run();
  return verdict();
}
