(** The two forward passes on intervals, and tactics that certify what a model outputs. *)

From Twoheads Require Export Enclosures.

(** * What is certified *)

Definition close (outputs : list R) (numbers : list formula) : Prop :=
  Forall2 (fun r f => Rabs (r - real f) < 1e-9) outputs numbers.

(** The outputs are within 1e-9 of each list of numbers in [near], and of none in [far]. *)
Definition certified (outputs : list R) (near far : list (list formula)) : Prop :=
  Forall (close outputs) near /\ Forall (fun numbers => ~ close outputs numbers) far.

Definition distance i f := I.abs (isub i (enclose f)).
Definition tolerance := idiv (iz 1) (iz (Z.pow_pos 10 9)).
Fixpoint all_near is fs := match is, fs with
  | i :: is, f :: fs => below (distance i f) tolerance && all_near is fs
  | [], [] => true | _, _ => false end.
Fixpoint one_far is fs := match is, fs with
  | i :: is, f :: fs => below tolerance (distance i f) || one_far is fs | _, _ => false end.
Definition judge is near far := forallb (all_near is) near && forallb (one_far is) far.

Lemma judge_ok is outputs near far :
  Forall2 has is outputs -> judge is near far = true -> certified outputs near far.
Proof.
  intros H [A B]%andb_prop. rewrite forallb_forall in A, B.
  assert (T : has tolerance 1e-9) by (unfold tolerance; contain).
  assert (D : forall i r f, has i r -> has (distance i f) (Rabs (r - real f))).
  { intros. apply J.abs_correct. contain. apply enclose_ok. }
  split; apply Forall_forall; [intros fs E%A|intros fs E%B]; clear A B; revert fs E;
    induction H; intros [|f fs]; cbn [all_near one_far]; try discriminate.
  - constructor.
  - intros [L E]%andb_prop. constructor; [eapply below_ok; eauto|now apply IHForall2].
  - intros [L|E]%orb_prop C; inversion_clear C; [|now apply (IHForall2 fs)].
    eapply below_ok in L; eauto. lra.
Qed.

Lemma tables_ok {A} (l : list A) n f V : (forall a, has_vector (f a) (V a)) ->
  Forall2 has (flat_map (fun a => table n (f a)) l) (flat_map (fun a => table n (V a)) l).
Proof.
  intros H. induction l; [constructor|]. apply Forall2_app; [|assumption].
  unfold table. induction (seq 0 n); constructor; [apply H|assumption].
Qed.

Ltac compute_verdict := vm_cast_no_check (eq_refl true).

(** * Part I *)
Module PartI.
Import Selection.

Definition logits M (inputs : list (list nat)) : list R :=
  flat_map (fun tokens => table (vertices M) (logit M tokens)) inputs.

Definition iinr n := iz (Z.of_nat n).
Lemma iinr_ok n : has (iinr n) (INR n).
Proof. rewrite INR_IZR_INZ. unfold iinr. contain. Qed.

Definition ihead d (q k v x : imatrix) N : ivector :=
  let asked := itimes d q (x (N - 1)%nat) in
  let a := isoftmax N (fun _ => true)
             (once N (fun j => idiv (idot d (itimes d k (x j)) asked) (isqrt (iinr d)))) in
  let values := rows N (fun j => itimes d v (x j)) in
  once d (fun c => isum N (fun j => imul (a j) (values j c))).

(** An enclosure of each of the first heads, the last one first. *)
Inductive has_heads M : nat -> list (imatrix * imatrix * imatrix) -> Prop :=
  | no_head : has_heads M 0 []
  | a_head h q k v others : has_matrix q (query M h) -> has_matrix k (key M h) ->
      has_matrix v (value M h) -> has_heads M h others -> has_heads M (S h) ((q, k, v) :: others).

Definition inorm d (gain bias y : ivector) : ivector :=
  let mean := idiv (isum d y) (iinr d) in let centred := once d (fun c => isub (y c) mean) in
  let sigma := isqrt (iadd (idiv (idot d centred centred) (iinr d)) (idiv (iz 1) (iz (Z.pow_pos 10 5)))) in
  once d (fun c => iadd (idiv (imul (gain c) (centred c)) sigma) (bias c)).

Inductive has_norm : option (ivector * ivector) -> option (vector * vector) -> Prop :=
  | no_norm : has_norm None None
  | a_norm g b G B : has_vector g G -> has_vector b B -> has_norm (Some (g, b)) (Some (G, B)).

Definition ilogit d (t p : imatrix) hs norm tokens : ivector :=
  let x := rows (length tokens) (fun j => iplus d (t (nth j tokens O)) (p j)) in
  let y := fold_right (fun '(q, k, v) y => iplus d y (ihead d q k v x (length tokens))) (fun _ => I.zero) hs in
  let z := match norm with None => y | Some (g, b) => inorm d g b y end in
  fun c => idot d (t c) z.

Lemma logits_ok M n d t p hs nm inputs :
  vertices M = n -> width M = d -> has_matrix t (token M) -> has_matrix p (position M) ->
  has_heads M (heads M) hs -> has_norm nm (norm M) ->
  Forall2 has (flat_map (fun tokens => table n (ilogit d t p hs nm tokens)) inputs) (logits M inputs).
Proof.
  intros <- <- T P H Nm. apply tables_ok. intros tokens c. apply idot_ok; [apply T|].
  set (x := rows (length tokens) _). set (y := fold_right _ _ hs).
  assert (X : has_matrix x (embed M tokens)) by (apply rows_ok; intros j; now apply iplus_ok).
  assert (Y : has_vector y (attend M tokens)).
  { unfold y, attend. clear y. induction H; [intros r; cbn [sum fold_right]; contain|].
    apply iplus_ok; [assumption|]. apply once_ok. intros r. apply isum_ok. intros j. contain.
    - apply isoftmax_ok, once_ok. intros i. unfold score. contain; [|apply iinr_ok].
      apply idot_ok; now apply itimes_ok.
    - revert j r. apply rows_ok. intros j. now apply itimes_ok. }
  destruct Nm as [|g b G B Hg Hb]; [assumption|]. unfold inorm, layer_norm. cbv zeta.
  set (centred := once _ (fun c => isub _ _)).
  assert (C : has_vector centred (fun c => attend M tokens c - (Σ (i < width M) attend M tokens i) / INR (width M))).
  { apply once_ok. intros r. contain; auto using isum_ok, iinr_ok. }
  apply once_ok. intros r. contain; auto using idot_ok, iinr_ok.
Qed.

(** Prove [certified (logits M inputs) near far], for inputs of four tokens. *)
Ltac certify := lazymatch goal with |- certified (logits ?M _) _ _ =>
  let n := eval lazy in (vertices M) in let d := eval lazy in (width M) in
  let h := eval lazy in (heads M) in let nm := eval hnf in (norm M) in
  eapply judge_ok; [eapply (logits_ok M n d);
    [reflexivity|reflexivity|read_matrix (n + 3)%nat d|read_matrix 4%nat d
    |change (heads M) with h; repeat (eapply a_head; [read_matrix d d ..|]); apply no_head
    |change (norm M) with nm; first [apply no_norm|eapply a_norm; read_vector d]]
  |compute_verdict] end.
End PartI.

(** * Part II *)
Module PartII.
Import Markov.

Definition predictions M (tokens : list nat) : list R :=
  flat_map (fun n => table (symbols M) (predict M (fun i => nth i tokens O) n)) (seq 0 (length tokens)).

Definition has_head d (f : imatrix -> imatrix) H :=
  forall h V, has_matrix h V -> has_matrix (f h) (attend d H V).
Definition has_step d (f : ivector -> ivector) s :=
  forall h V, has_vector h V -> has_vector (f h) (run_step d V s).
Definition has_layer d (f : imatrix -> imatrix) L :=
  forall h V, has_matrix h V -> has_matrix (f h) (run_layer d V L).

Definition iattend d N (q k v kp vp : imatrix) (sees : nat -> bool) (h : imatrix) : imatrix :=
  let keys := rows N (fun i => itimes d k (h i)) in
  let values := rows N (fun i => itimes d v (h i)) in
  rows N (fun n =>
    let asked := itimes d q (h n) in
    let a := isoftmax (n + 1) (fun i => sees (n - i)%nat || negb (existsb sees (seq 0 (n + 1))))
               (once (n + 1) (fun i => idot d (iplus d (keys i) (kp (n - i)%nat)) asked)) in
    once d (fun c => isum (n + 1) (fun i => imul (a i) (iadd (values i c) (vp (n - i)%nat c))))).

Lemma iattend_ok d N mask q k v kp vp H : sees H = mask ->
  has_matrix q (query H) -> has_matrix k (key H) -> has_matrix v (value H) ->
  has_matrix kp (key_positions H) -> has_matrix vp (value_positions H) ->
  has_head d (iattend d N q k v kp vp mask) H.
Proof.
  intros <- Q K V KP VP h S Hh.
  assert (A : forall w W, has_matrix w W ->
              has_matrix (rows N (fun i => itimes d w (h i))) (fun i => times d W (S i)))
    by (intros; apply rows_ok; intros i; now apply itimes_ok).
  apply rows_ok. intros n. apply once_ok. intros c. apply isum_ok. intros i.
  contain; [|now apply (A v)|apply VP].
  apply isoftmax_ok, once_ok. intros j. apply idot_ok; [|now apply itimes_ok].
  apply iplus_ok; [now apply (A k)|apply KP].
Qed.

Definition istep d w b (relu norm : bool) (h : ivector) : ivector :=
  let y := iplus d (itimes d w h) b in
  let z := if relu then once d (fun c => imax I.zero (y c)) else y in
  let size := imax (idiv (iz 1) (iz (Z.pow_pos 10 12))) (isqrt (idot d z z)) in
  iplus d h (if norm then fun c => idiv (z c) size else z).

Lemma istep_ok d r n w b s : relu s = r -> norm s = n ->
  has_matrix w (weight s) -> has_vector b (bias s) -> has_step d (istep d w b r n) s.
Proof.
  intros <- <- W B h V H. apply iplus_ok; [assumption|].
  set (y := iplus d (itimes d w h) b). set (Y := add (times d (weight s) V) (bias s)).
  set (z := if relu s then once d (fun c => imax I.zero (y c)) else y).
  set (Z := if relu s then fun c => Rmax 0 (Y c) else Y).
  assert (has_vector z Z).
  { subst z Z. destruct (relu s); [apply once_ok; intros c; contain|]; apply iplus_ok; auto using itimes_ok. }
  destruct (norm s); [intros c; contain|]; auto using idot_ok.
Qed.

Definition ilayer d N (hs : list (imatrix -> imatrix)) (ss : list (ivector -> ivector)) (h : imatrix) :=
  let outputs := map (fun f => f h) hs in
  rows N (fun n => fold_left (fun v f => f v) ss
                     (fold_left (fun total (o : imatrix) => iplus d total (o n)) outputs (h n))).

Lemma ilayer_ok d N hs ss L :
  Forall2 (has_head d) hs (heads L) -> Forall2 (has_step d) ss (steps L) -> has_layer d (ilayer d N hs ss) L.
Proof.
  intros Hs Ss h V H. apply rows_ok. intros n. unfold run_layer.
  set (a := fold_left _ (map _ hs) _). assert (A : has_vector a (run_heads d (heads L) V n)).
  { subst a. unfold run_heads. generalize (H n). generalize (h n) (V n).
    induction Hs as [|f G fs Gs F _ IH]; intros; [assumption|]. apply IH, iplus_ok; [assumption|now apply F]. }
  revert A. generalize a (run_heads d (heads L) V n). induction Ss; cbn [fold_left]; auto.
Qed.

Definition ipredictions S d (start : bool) (e : imatrix) (ls : list (imatrix -> imatrix)) (w : imatrix) (b : ivector) tokens :=
  let x i := nth i tokens O in
  let h := fold_left (fun h f => f h) ls
             (fun i => e (if start then match i with O => S | Datatypes.S n => x n end else x i)) in
  flat_map (fun n => table S (fun s => imax I.zero (iadd (idot d (w s) (h (if start then 1 + n else n)%nat)) (b s))))
    (seq 0 (length tokens)).

Lemma predictions_ok M n d st e ls w b tokens :
  symbols M = n -> width M = d -> start M = st -> has_matrix e (embedding M) ->
  Forall2 (has_layer d) ls (layers M) -> has_matrix w (readout M) -> has_vector b (readout_bias M) ->
  Forall2 has (ipredictions n d st e ls w b tokens) (predictions M tokens).
Proof.
  intros <- <- <- E L W B. apply tables_ok. intros i s. unfold predict. contain; [|apply B].
  apply idot_ok; [apply W|]. unfold place. cbn [Nat.add]. generalize (if start M then S i else i).
  set (h := fun i => e _). assert (H : has_matrix h (embed M (fun i => nth i tokens O))) by (intros j; apply E).
  revert H. generalize h (embed M (fun i => nth i tokens O)).
  induction L; cbn [fold_left]; intros; [apply H|apply IHL; auto].
Qed.

Ltac each prove := lazymatch goal with |- Forall2 ?P ?fs ?l =>
  let l := eval hnf in l in change (Forall2 P fs l);
  lazymatch l with [] => apply Forall2_nil | _ => eapply Forall2_cons; [prove|each prove] end end.

Ltac read_head N := lazymatch goal with |- has_head ?d _ ?H =>
  let mask := eval lazy in (sees H) in
  eapply (iattend_ok d N mask); [reflexivity|read_matrix d d ..|read_matrix N d|read_matrix N d] end.
Ltac read_step := lazymatch goal with |- has_step ?d _ ?s =>
  let r := eval lazy in (relu s) in let n := eval lazy in (norm s) in
  eapply (istep_ok d r n); [reflexivity|reflexivity|read_matrix d d|read_vector d] end.

(** Prove [certified (predictions M tokens) near far]. *)
Ltac certify := lazymatch goal with |- certified (predictions ?M ?tokens) _ _ =>
  let n := eval lazy in (symbols M) in let d := eval lazy in (width M) in
  let st := eval lazy in (start M) in let N := eval lazy in (place M (length tokens)) in
  eapply judge_ok; [eapply (predictions_ok M n d st);
    [reflexivity|reflexivity|reflexivity|read_matrix (n + 1)%nat d
    |each ltac:(eapply (ilayer_ok d N); [each ltac:(idtac; read_head N)|each ltac:(idtac; read_step)])
    |read_matrix n d|read_vector n]
  |compute_verdict] end.
End PartII.
