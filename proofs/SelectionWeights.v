(** The weights of twoheads.selection.constructions, entry by entry. *)

From Twoheads Require Import Model.
Import Selection.

(** The basis vector e_i. *)
Definition e (i : nat) : vector := fun c => indicator (c =? i).

(** The score of a position that a head should not look at. *)
Definition ignored : R := -60.

(** The query # asks one fixed question. It holds [size] in the coordinate [marker], and a head's
    score for an embedding is then the inner product with [row]. *)
Definition ask (d marker : nat) (size : R) : matrix :=
  fun r c => e 0 r * (sqrt (INR d) / size * e marker c).
Definition score_by (row : vector) : matrix := fun r c => e 0 r * row c.

(** Keep the first n coordinates. *)
Definition keep (n : nat) : matrix := fun r c => indicator (r <? n) * e r c.

(** Coordinates: n for the vertices, and one for the score. *)
Definition one_head (n : nat) (rank : nat -> nat) : model :=
  let slope := / (2 * INR n) in {|
  vertices := n; width := n + 1; heads := 1;
  token t c :=
    if t <? n then e t c
    else if t =? n + 1 then indicator (c <? n) * (slope * INR (rank c))
    else if t =? n + 2 then e n c else 0;
  position j c := nth j [ln (1 + slope / 2); 0; 0] ignored * e n c;
  query _ := ask (n + 1) n (1 + ignored);
  key _ := score_by (e n);
  value _ := keep n;
  norm := None |}.

(** Coordinates: two for the circle, two that mark the endpoints' positions, and the selector. *)
Definition angle (n c : nat) : R := 2 * PI * INR c / INR n.
Definition of_list (l : list R) : vector := fun c => nth c l 0.

Definition two_heads (n : nat) : model :=
  let large := ln (INR n) + 2 in {|
  vertices := n; width := 5; heads := 2;
  token t := of_list
    (if t <? n then [cos (angle n t); sin (angle n t)]
     else if t =? n then [0; 0; 0; 0; 1] else if t =? n + 1 then [0; 0; 0; 0; -1] else []);
  position j := of_list (nth j [[0; 0; 1]; [0; 0; 0; 1]; []] [0; 0; ignored; ignored]);
  query _ := ask 5 2 ignored;
  key h := score_by (of_list
    (if h =? 0 then [0; 0; large; 0; -2 * large] else [0; 0; 0; large; 2 * large]));
  value _ := keep 2;
  norm := None |}.

(** Coordinates: n for the vertices, then the endpoint's side, the selector's sign, and a mark each
    for the selector and the query. The output reuses the first three of those. *)
Definition height (n c : nat) : R := INR c / INR n.
Definition large (n : nat) : R := 10 * INR n * INR n.
Definition vertex_value (n : nat) : matrix :=
  fun r c => / (1 + height n r) * e r c - 2 * height n r * e (n + 2) c.
Definition length_value (n : nat) : vector := fun c => large n * (e n c + 2 * e (n + 1) c).

Definition biased_head (n : nat) : model := {|
  vertices := n; width := n + 4; heads := 1;
  token t c :=
    if t <? n then e t c
    else if t =? n then e (n + 2) c - e (n + 1) c
    else if t =? n + 1 then e (n + 2) c + e (n + 1) c else e (n + 3) c;
  position j c := nth j [-1; 1] 0 * e n c;
  query _ := ask (n + 4) (n + 3) 1;
  key _ := score_by (fun c => if c <? n then ln (1 + height n c) else 0);
  value _ r c :=
    if r <? n then vertex_value n r c
    else if r =? n then length_value n c
    else if r =? n + 1 then - length_value n c
    else if r =? n + 2 then - (Σ (i < n) vertex_value n i c) else 0;
  norm := Some (fun _ => 1,
                fun c => if c <? n then height n c * sqrt (INR (n + 4) / 2) / large n else 0) |}.
