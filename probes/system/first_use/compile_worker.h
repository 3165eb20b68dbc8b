#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "probes/system/first_use/build_observer.h"
#include "probes/system/first_use/torch_flags.h"

namespace autotune {

// Where an installation has the worker's sources. cmake/InstallWorkerSources.cmake fills it.
std::filesystem::path WorkerSources();

// The files under a folder, in a fixed order. There are none if it is absent.
std::vector<std::filesystem::path> FilesUnder(const std::filesystem::path& folder);

// Compiles and links the worker in a scratch folder, and hands the program to `keep` before that
// folder goes. It needs the files of DecoderLibraries beside it. Throws InputError with the
// compiler's complaint, or InterruptedError.
void CompileWorker(const std::vector<std::string>& compiler, const TorchFlags& torch,
                   BuildObserver& observer,
                   const std::function<void(const std::filesystem::path&)>& keep);

// libjpeg and libpng, which come with the sources so that --data needs no -dev packages.
std::vector<std::filesystem::path> DecoderLibraries();

}  // namespace autotune
