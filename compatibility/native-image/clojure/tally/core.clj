(ns tally.core
  "Counts its arguments, and says what it sees of its process."
  (:require [clojure.string :as string])
  (:gen-class))

(defn -main [& words]
  (println (string/join ", " (for [[word n] (sort (frequencies words))] (str word " " n))))
  (prn {:user (System/getenv "TALLY_USER")
        :unit (System/getProperty "tally.unit")
        :folder (System/getProperty "user.dir")}))
