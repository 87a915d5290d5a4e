#include "heapscope/analysis/code/own_code.h"

#include <filesystem>

#include "heapscope/analysis/code/word_list.h"

namespace heapscope::analysis {
namespace {

/// Folders that hold many projects, so that being in the same one means nothing.
const WordList shared_folders(
    "/ /home/ /root/ /tmp/ /var/ /var/tmp/ /usr/ /usr/local/ /usr/src/ /usr/local/src/ /opt/ /mnt/ "
    "/srv/ /scratch/ /nix/store/");
const WordList shared_folders_at_home(
    ".local Desktop Documents Downloads Projects build code dev git opt projects repos software "
    "src work workspace");

const WordList system_programs("/bin/* /sbin/* /usr/bin/* /usr/sbin/* /usr/lib* /nix/store/*");

/// Where a project keeps other people's code.
const WordList dependency_folders(
    "third_party third-party thirdparty ThirdParty 3rdparty extern external externals "
    "externalpackages vendor vendored deps _deps subprojects vcpkg_installed .conan .conan2 .cargo "
    "conda .conda miniconda* anaconda* miniforge* micromamba .pixi site-packages dist-packages "
    "node_modules spack-stage*");
/// A version number marks an unpacked release.
const WordList release_folders("*-0.* *-1.* *-2.* *-3.* *-4.* *-5.* *-6.* *-7.* *-8.* *-9.*");
const WordList prefix_folders("prefix inst install* local .local usr opt sw");
const WordList build_folders("build* Build* *-build *_build cmake-build-* out target bazel-*");

/// Well-known libraries, which people also use straight from the folders that they build them in.
const WordList known_objects(
    "libpetsc* libslepc* libhdf5* libfftw3* libmpi.* libmpi_* libmpich* libssl.* libcrypto.* "
    "libcurl* libsqlite3*");
const WordList known_projects("petsc slepc hdf5 fftw3 openmpi ompi mpich openssl curl sqlite");
const WordList known_sources("sqlite3.c");
/// These bring a `main` of their own, which says nothing of where the user's sources are.
const WordList test_frameworks("googletest* googlemock gtest Catch2* catch2* doctest* boost");

bool is_main(std::string_view function) {
    return function == "main" || function == "MAIN__" || function.ends_with("::main");
}

std::string normal(std::string_view path) {
    return std::filesystem::path(path).lexically_normal().string();
}

/// The deepest folder that holds both files, with its closing slash.
std::string_view common_folder(std::string_view path, std::string_view other) {
    return folder_of({path.begin(), std::ranges::mismatch(path, other).in1});
}

bool is_shared(std::string_view folder) {
    if (shared_folders.match(folder)) {
        return true;
    }
    if (consume(folder, "/home/")) {
        take_until(folder, '/');
    } else if (!consume(folder, "/root/")) {
        return false;
    }
    const std::string_view first = take_until(folder, '/');
    return folder.empty() && (first.empty() || shared_folders_at_home.match(first));
}

bool has_folder(std::string_view path, const WordList& names) {
    for (std::string_view folders = folder_of(path); !folders.empty();) {
        if (names.match(take_until(folders, '/'))) {
            return true;
        }
    }
    return false;
}

bool is_in_dependency(std::string_view path) {
    return has_folder(path, dependency_folders) || has_folder(path, release_folders);
}

/// `/opt/x/` for `/opt/x/lib/libx.so`; empty if the file is under no such folder.
std::string_view prefix_of(std::string_view path, std::initializer_list<std::string_view> folders) {
    std::size_t at = std::string_view::npos;
    for (const std::string_view folder : folders) {
        at = std::min(at, path.find(folder));
    }
    return at == std::string_view::npos ? "" : first_chars(path, at + 1);
}

std::string_view prefix_of_library(std::string_view library) {
    return prefix_of(library, {"/lib/", "/lib64/", "/lib32/"});
}

}  // namespace

OwnCode::OwnCode(std::span<const Place* const> places) {
    for (const Place* place : places) {
        if (!is_shared_library(place->object)) {
            executable_ = place->object.empty() ? executable_ : place->object;
            has_lines_ |= place->line != 0;
            if (is_main(place->function) && place->line != 0 &&
                !has_folder(place->file, test_frameworks)) {
                main_file_ = normal(place->file);
            }
        }
    }
    for (const Place* place : places) {
        const std::string_view prefix = prefix_of_library(place->object);
        if (is_shared_library(place->object) && !prefix.empty() &&
            !is_built_beside(place->object)) {
            foreign_prefixes_.insert(prefix);
        }
    }
}

bool OwnCode::contains(const Place& place) const {
    if (place.line != 0) {
        return is_own_object(place) && is_own_source(place.file);
    }
    // Beside code that has lines, code without them was compiled by someone else.
    return !has_lines_ && !place.function.empty() && !system_programs.match(executable_) &&
           is_own_object(place);
}

bool OwnCode::is_own_object(const Place& place) const {
    const std::string_view object = place.object;
    if (!is_shared_library(object)) {
        return true;
    }
    const std::string_view common = common_folder(object, executable_);
    if (known_objects.match(base_name(object)) ||
        is_in_dependency(without_first(object, common.size()))) {
        return false;
    }
    const std::string_view prefix = prefix_of_library(object);
    if (prefix.empty()) {
        return true;
    }
    // In a shared prefix such as /usr/local, only absolute source paths can show whose library it
    // is.
    return is_built_beside(object) &&
           (!is_shared(prefix) || (place.file.starts_with('/') && main_file_.starts_with('/')));
}

/// Whether a library in a `lib` folder has the program's prefix, or is in its build tree.
bool OwnCode::is_built_beside(std::string_view library) const {
    const std::string_view common = common_folder(library, executable_);
    const std::string_view prefix = prefix_of_library(library);
    return (common.starts_with(prefix) && (prefix != "/" || system_programs.match(executable_))) ||
           (!is_shared(common) && has_folder(common, build_folders) &&
            !has_folder(without_first(library, common.size()), prefix_folders));
}

bool OwnCode::is_own_source(std::string_view file_as_recorded) const {
    const std::string file = normal(file_as_recorded);
    const bool is_below_main = !main_file_.empty() && file.starts_with(folder_of(main_file_));
    // Both are prefixes of the same path, so the greater one is the deeper folder.
    const std::string_view common =
        std::max(common_folder(file, main_file_), common_folder(file, executable_));
    if (main_file_.starts_with('/') && file.starts_with('/') && !is_below_main &&
        is_shared(common)) {
        return false;
    }
    // Only the rest of the path counts, since the program's own folders may have any name.
    const std::string_view rest = without_first(file, common.size());
    const std::string_view prefix = prefix_of(file, {"/include/"});
    const bool is_installed_header =
        prefix.size() > common.size() &&
        (foreign_prefixes_.contains(prefix) ||
         prefix_folders.match(base_name(first_chars(prefix, prefix.size() - 1))));
    // Without `main` or a folder in common, the program's own folder might have any of these names.
    const bool is_placed = !main_file_.empty() || !is_shared(common);
    const bool is_checkout =
        !is_below_main && known_projects.match(first_chars(rest, rest.find('/')));
    const bool is_dependency =
        (is_placed && (is_in_dependency(rest) || is_checkout)) || has_folder(rest, test_frameworks);
    return !is_installed_header && !is_dependency && !known_sources.match(base_name(file)) &&
           file.find("/.cargo/") == std::string_view::npos;
}

}  // namespace heapscope::analysis
