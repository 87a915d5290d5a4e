#include <curl/curl.h>

#include "steps.h"

static CURL* request;

static void set_up(void) {
    request = curl_easy_init();
    curl_easy_setopt(request, CURLOPT_URL, "file:///dev/null");
}

static void step(void) {
    struct curl_slist* headers = curl_slist_append(NULL, "Accept: text/plain"); /* FAULT */
    curl_easy_setopt(request, CURLOPT_HTTPHEADER, headers);
    curl_easy_perform(request);
    if (!forgets) {
        curl_slist_free_all(headers);
    }
}
