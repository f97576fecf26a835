// The `hlod` executable: the language server and the command line.

#include "daemon/cli/command.h"

int main(int argc, char** argv) {
  return hlod::cli::Main(argc, argv);
}
